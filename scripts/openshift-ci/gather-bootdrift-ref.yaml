ref:
  as: gather-bootdrift
  from: bootdrift
  commands: gather-bootdrift-commands.sh
  best_effort: true
  optional_on_success: true
  timeout: 5m
  grace_period: 30s
  resources:
    requests:
      cpu: 100m
      memory: 200Mi
  env:
  - name: BOOTDRIFT_TIMEOUT
    default: "120"
    documentation: Seconds after which gathering stops and keeps what has arrived.
  - name: BOOTDRIFT_BOOTSTRAP
    default: ""
    documentation: The bootstrap host's address, if it is known.
  - name: BOOTDRIFT_JUMP
    default: ""
    documentation: USER@HOST of a bastion through which to reach the hosts.
  - name: BOOTDRIFT_FLAGS
    default: ""
    documentation: More flags for `bootdrift gather`.
  documentation: |-
    Compares the MachineConfigs that bootstrap rendered with the cluster's, and attaches a redacted
    bundle, a JUnit file and an HTML summary that name the cause of any drift.
