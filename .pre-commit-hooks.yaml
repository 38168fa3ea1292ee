- id: preflight
  name: bootdrift preflight
  description: Predicts whether an OpenShift install from a directory will work. Put the directory in `args`.
  language: rust
  entry: bootdrift preflight
  args: [.]
  pass_filenames: false
  always_run: true
- id: preflight-installed
  name: bootdrift preflight
  description: Like preflight, but uses the bootdrift on your PATH.
  language: system
  entry: bootdrift preflight
  args: [.]
  pass_filenames: false
  always_run: true
