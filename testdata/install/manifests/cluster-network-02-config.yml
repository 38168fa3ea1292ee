apiVersion: config.openshift.io/v1
kind: Network
metadata:
  name: cluster
spec:
  clusterNetwork:
  - cidr: 10.128.0.0/14
  networkType: OVNKubernetes
  serviceNetwork:
  - 172.30.0.0/16
status: {}
