// Whole counts that deviate less than this are quiet, and are given exactly this scale, by which later kernels know
// them. See src/stages/cleaning/quiet_channels.cpp.
#define QUIET_SCALE 0.3f
