apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-config-v1
  namespace: kube-system
data:
  install-config: |
    apiVersion: v1
    baseDomain: example.test
    metadata:
      name: lab
    networking:
      machineNetwork:
      - cidr: 198.51.100.0/24
    platform:
      none: {}
