apiVersion: config.openshift.io/v1
kind: Proxy
metadata:
  name: cluster
spec:
  httpProxy: http://ops:FAKE-proxy-password@proxy.example.test:3128
  noProxy: wiki.example.test
  trustedCA:
    name: ""
status:
  httpProxy: http://ops:FAKE-proxy-password@proxy.example.test:3128
  noProxy: .cluster.local,.svc,10.128.0.0/14,127.0.0.1,172.30.0.0/16,198.51.100.0/24,api-int.lab.example.test,localhost,wiki.example.test
