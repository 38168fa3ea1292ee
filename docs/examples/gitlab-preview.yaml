# Add to .gitlab-ci.yml. The runner needs bootdrift, oc, git and curl, and a route to the cluster.
# PREVIEW_KUBECONFIG is a variable of the type File. PREVIEW_TOKEN is a project access token with the scope `api`.
preview:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    FOLDER: clusters/prod
    GIT_DEPTH: "0"
  script:
    - |
      preview() {
        bootdrift preview --kubeconfig "$PREVIEW_KUBECONFIG" --apply "$FOLDER" \
          --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --fail-on reboot "$@"
      }
    - preview --format markdown >comment.md || test $? != 2
    - |
      curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $PREVIEW_TOKEN" \
        --data-urlencode body@comment.md "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
    - preview --format gitlab >code-quality.json
  artifacts:
    when: always
    reports: {codequality: code-quality.json}
