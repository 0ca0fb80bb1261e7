#pragma once

// Interference that is drawn from a simulation's seed. It joins the simulation's lists, so that it can be reported.

#include "io/simulate/simulation.h"

namespace skymill {

/// Adds undispersed impulses at random times, from 1 to 50 ms wide and with an S/N from 10 to 100.
void add_sparks(Simulation& simulation, double per_minute);

/// Adds what an ordinary site gives: red noise, mains, noisy channels, brief and periodic transmitters, uneven
/// interference, sparks, gain steps and dropped packets.
void add_usual_dirt(Simulation& simulation);

}  // namespace skymill
