#!/bin/bash
# A post step for OpenShift CI. It keeps to a time budget, and never fails the job.
trap 'exit 0' EXIT
set -uo pipefail

budget=${BOOTDRIFT_TIMEOUT:-120}
read -ra flags <<<"${BOOTDRIFT_FLAGS:-}"
flags+=(--timeout "$budget" --artifacts "$ARTIFACT_DIR" --force --ignore-known-hosts)

if [[ -s $SHARED_DIR/proxy-conf.sh ]]; then
  set +u
  # shellcheck source=/dev/null
  source "$SHARED_DIR/proxy-conf.sh"
  set +eu
fi
[[ ! -s $SHARED_DIR/kubeconfig ]] || flags+=(--kubeconfig "$SHARED_DIR/kubeconfig")
[[ ! -s ${CLUSTER_PROFILE_DIR:-}/ssh-privatekey ]] || flags+=(--key "$CLUSTER_PROFILE_DIR/ssh-privatekey")
[[ -z ${BOOTDRIFT_BOOTSTRAP:-} ]] || flags+=(--bootstrap "$BOOTDRIFT_BOOTSTRAP")
[[ -z ${BOOTDRIFT_JUMP:-} ]] || flags+=(--jump "$BOOTDRIFT_JUMP")

# The job's own KUBECONFIG may be the build cluster's.
unset KUBECONFIG
if [[ ! -s $SHARED_DIR/kubeconfig && -z ${BOOTDRIFT_BOOTSTRAP:-}${BOOTDRIFT_FLAGS:-} ]]; then
  echo "There is no kubeconfig and no bootstrap host, so there is nothing to gather."
  exit 0
fi

# gather stops by itself at the budget, and then needs a moment to write. This is for when it does not.
summary=$(timeout --kill-after=10 $((budget + 30)) "${BOOTDRIFT:-bootdrift}" gather "${flags[@]}")
status=$?
# Prow highlights lines that begin with "error:".
sed -E 's/^(DRIFT:|NO DRIFT, BUT ERRORS:|Cause \()/error: &/' <<<"$summary"
((status == 0)) || echo "bootdrift ended with status $status. That does not fail the job."
