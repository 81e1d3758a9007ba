# shellcheck shell=bash
# shellcheck disable=SC2034  # The scripts that source this file use its variables.
# What tools/check and tools/reliability share.

# Enough for a stack trace with line numbers.
brief_debug=(-Ddebug=false -Dc_args=-g1 -Dcpp_args=-g1)

thread_sanitizer_options=(
    -Dwerror=true -Doptimization=1 -Db_sanitize=thread -Dpython=disabled -Dtracer=disabled
    "${brief_debug[@]}"
)
thread_sanitizer_settings=halt_on_error=1:abort_on_error=1

# For tests that gain nothing from a real disk's syncs: shared memory, if it has room for them and
# lets them run the programs that they build.
quick_folder() {
    local room options least_bytes=$((4 << 30))
    read -r room options < <(findmnt --bytes --noheadings --output AVAIL,OPTIONS /dev/shm | tail -1) ||
        true
    if [[ -w /dev/shm && ${room:-0} -ge $least_bytes && $options != *noexec* ]]; then
        echo /dev/shm
    else
        echo "${TMPDIR:-/tmp}"
    fi
}
