// All the detectors are one program, since every program takes time to compile.

#include "iqrm.cl"
#include "kurtosis.cl"
#include "long_runs.cl"
#include "narrowband.cl"
#include "periodic.cl"
