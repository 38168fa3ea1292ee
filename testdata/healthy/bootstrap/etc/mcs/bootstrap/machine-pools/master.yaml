apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: master
spec:
  configuration:
    name: rendered-master-94071c61d4cc1a69b05099f55704443f
    source:
    - kind: MachineConfig
      name: 00-master
    - kind: MachineConfig
      name: 50-master-chrony
    - kind: MachineConfig
      name: 99-master-ssh
  machineConfigSelector:
    matchLabels:
      machineconfiguration.openshift.io/role: master
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/master: ""
status:
  configuration:
    name: rendered-master-94071c61d4cc1a69b05099f55704443f
  degradedMachineCount: 0
  machineCount: 0
