# shellcheck shell=sh
# Sourced: how to call Docker or Podman, and hand a container the job's devices and variables.

engine() {
  "${GRIDCI_ENGINE:-docker}" "$@"
}

device_flags() {
  case ${GRIDCI_ACCELERATOR-} in
    cuda) echo --gpus all ;;
    rocm) echo --device /dev/kfd --device /dev/dri --group-add video ;;
    xpu) echo --device /dev/dri ;;
    tpu) echo --privileged ;;
  esac
}

# By name only, which keeps secrets off the command line. The rest of the environment describes the host.
variable_flags() {
  awk 'BEGIN {
    for (name in ENVIRON)
      if (name ~ /^(CI|(GRIDCI|MATRIX|CIRCLE)_[A-Za-z0-9_]*)$/ || index("," ENVIRON["GRIDCI_PASS"] ",", "," name ","))
        print "--env", name
  }' | sort
}
