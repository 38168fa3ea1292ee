#!/bin/bash
# A post step for OpenShift CI. It has a time limit, and never fails the job.
trap 'exit 0' EXIT
# ci-operator puts `set -eu` above every step.
set +eu

shared=${SHARED_DIR:-/nonexistent}
budget=${BOOTDRIFT_TIMEOUT:-120}
if [[ ! $budget =~ ^[1-9][0-9]*$ ]]; then
  echo "BOOTDRIFT_TIMEOUT is not a number of seconds, so 120 is used."
  budget=120
fi
read -ra flags <<<"$BOOTDRIFT_FLAGS"
flags+=(--timeout "$budget" --artifacts "${ARTIFACT_DIR:-artifacts}" --force --ignore-known-hosts)

if [[ -s $shared/proxy-conf.sh ]]; then
  # shellcheck source=/dev/null
  source "$shared/proxy-conf.sh"
  # That file may have run `set -eu` again.
  set +eu
fi
[[ ! -s $shared/kubeconfig ]] || flags+=(--kubeconfig "$shared/kubeconfig")
[[ ! -s $CLUSTER_PROFILE_DIR/ssh-privatekey ]] || flags+=(--key "$CLUSTER_PROFILE_DIR/ssh-privatekey")
[[ -z $BOOTDRIFT_BOOTSTRAP ]] || flags+=(--bootstrap "$BOOTDRIFT_BOOTSTRAP")
[[ -z $BOOTDRIFT_JUMP ]] || flags+=(--jump "$BOOTDRIFT_JUMP")

# The job's own KUBECONFIG may be the build cluster's.
unset KUBECONFIG
if [[ ! -s $shared/kubeconfig && -z $BOOTDRIFT_BOOTSTRAP$BOOTDRIFT_FLAGS ]]; then
  echo "There is no kubeconfig and no bootstrap host, so there is nothing to gather."
  exit 0
fi

# gather stops at its own time limit, and then needs a moment to write. `timeout` stops it if it hangs.
# For drift or an error it prints the signature on a line that begins with "error:", which Prow highlights.
timeout --kill-after=10 $((budget + 30)) "${BOOTDRIFT:-bootdrift}" gather "${flags[@]}"
status=$?
((status == 0)) || echo "bootdrift ended with status $status. That does not fail the job."
