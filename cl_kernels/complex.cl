// Complex numbers as real2.

real2 complex_product(real2 a, real2 b) {
    return (real2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

real2 conjugate(real2 a) {
    return (real2)(a.x, -a.y);
}

real squared_magnitude(real2 a) {
    return a.x * a.x + a.y * a.y;
}

// exp(i pi half_turns)
real2 phasor(real half_turns) {
    return (real2)(cospi(half_turns), sinpi(half_turns));
}
