- id: preflight
  name: bootdrift preflight
  description: Says how an OpenShift install from this directory will end. Name the directory in `args`.
  language: rust
  entry: bootdrift preflight
  args: [.]
  pass_filenames: false
  always_run: true
- id: preflight-installed
  name: bootdrift preflight
  description: The same, with the bootdrift that is on the PATH.
  language: system
  entry: bootdrift preflight
  args: [.]
  pass_filenames: false
  always_run: true
