# Sourced by the parts that run skymill on other drivers and libraries. It gives them a scratch folder, $work.
# SKYMILL names the program, and CONDA_FOLDER where packages from conda-forge are kept.
source scripts/packages.sh
SKYMILL=$(realpath -m "${SKYMILL:-build/skymill}")
CONDA_FOLDER=$(realpath -m "${CONDA_FOLDER:-build/conda}")
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT
unset SKYMILL_DEVICE

# install_from_conda_forge NAME SPEC... makes the environment $CONDA_FOLDER/NAME, which nothing else on the machine sees.
install_from_conda_forge() {
    install_packages python3-venv
    [[ -x $CONDA_FOLDER/client/bin/pip ]] || /usr/bin/python3 -m venv "$CONDA_FOLDER/client"
    "$CONDA_FOLDER/client/bin/pip" install --quiet py-rattler==0.28.0
    "$CONDA_FOLDER/client/bin/python" .ci/conda_install.py "$CONDA_FOLDER/$1" "${@:2}"
}

# Shows what a command printed only if it fails, or warns that something else stands in for a kernel.
quietly() {
    local output
    if ! output=$("$@" 2>&1) || grep -q '^warning: for .* points on ' <<<"$output"; then
        echo "$output"
        return 1
    fi
}

# selftest AVOIDED [ARGUMENT...] fails unless all cases pass, but for those whose names start with AVOIDED.
selftest() {
    local report status=0
    report=$("$SKYMILL" selftest "${@:2}") || status=$?
    echo "$report"
    ((status == 0)) && [[ -z $(awk -v allowed="^$1" '$2 == "avoided" && $1 !~ allowed' <<<"$report") ]]
}

make_recordings() {
    "$SKYMILL" simulate "$work/sky.h5" --samples 8192 --channels 16 --fch1 600 --bits 8 \
        --pulsar period=0.2,dm=20,snr=30,width=10ms --burst time=3.05,dm=25,snr=20 >/dev/null
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(1 << 18))' >"$work/voltages.dat"
}

# run_shipped FOLDER runs every shipped pipeline on those recordings.
run_shipped() {
    local pipeline settings recording
    for pipeline in $(basename --suffix=.yaml pipelines/*.yaml); do
        settings=() recording=$work/sky.h5
        case $pipeline in
            bursts | pulsars | search) settings=(dm_max=30) ;;
            fold) settings=(period=0.2 dm=20) ;;
            survey) settings=(window=4s) ;;
            spectrometer)
                recording=$work/voltages.dat
                settings=(input.format=raw input.type=cint8 input.pols=2 input.tsamp=1us) ;;
        esac
        quietly "$SKYMILL" run "$pipeline" "$recording" -o "$1" "${settings[@]/#/--set=}"
    done
}

compare_results() {
    install_packages python3-h5py
    /usr/bin/python3 .ci/compare_results.py "$@"
}
