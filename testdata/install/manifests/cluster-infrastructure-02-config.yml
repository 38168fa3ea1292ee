apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
spec: {}
status:
  apiServerInternalURI: https://api-int.lab.example.test:6443
  controlPlaneTopology: HighlyAvailable
  platformStatus:
    type: None
