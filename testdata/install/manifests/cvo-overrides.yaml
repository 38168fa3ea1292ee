apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
spec:
  channel: stable-4.16
  clusterID: 00000000-0000-4000-8000-00000000000a
