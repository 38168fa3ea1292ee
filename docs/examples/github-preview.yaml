# Save as .github/workflows/preview.yaml. The runner needs bootdrift, oc, git and gh, and a route to the cluster.
name: preview
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  preview:
    runs-on: [self-hosted]
    env:
      FOLDER: clusters/prod
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - name: Preview the change
        env:
          CLUSTER: ${{ secrets.PREVIEW_KUBECONFIG }}
          BASE: ${{ github.event.pull_request.base.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
          GH_TOKEN: ${{ github.token }}
        run: |
          work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
          printf '%s\n' "$CLUSTER" >"$work/kubeconfig"
          preview() { bootdrift preview --kubeconfig "$work/kubeconfig" --apply "$FOLDER" --base "$BASE" --fail-on reboot "$@"; }
          preview --format markdown >"$work/comment.md" || test $? != 2
          gh pr comment "$NUMBER" --body-file "$work/comment.md"
          preview --format github
