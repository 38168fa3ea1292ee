apiVersion: machineconfiguration.openshift.io/v1
kind: ControllerConfig
metadata:
  name: machine-config-controller
spec:
  images:
    corednsImage: registry.example.com/release@sha256:8a32e516d7415be524a7fcec482ad2918f2b6ef2a7f4cb8e2e232b361436b20b
    keepalivedImage: registry.example.com/release@sha256:4f881a1a3db524da61c27dd0708e61439261cc0a3ff518c017679853f91648c0
  infra:
    status:
      apiServerInternalURI: https://api-int.demo.example.com:6443
      infrastructureName: demo-x7k2p
      platformStatus:
        baremetal:
          apiServerInternalIPs:
          - 192.0.2.5
          ingressIPs:
          - 192.0.2.6
        type: BareMetal
  proxy:
    httpProxy: http://install:FAKE-proxy-7c1d9e40@proxy.example.com:3128
    noProxy: .cluster.local,.svc,10.128.0.0/14,172.30.0.0/16,api-int.demo.example.com,localhost
  rootCAData: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJlakNDQVNHZ0F3SUJBZ0lVRFNleENtQjdoSDBESXphZkpLemdzMjMwQk5nd0NnWUlLb1pJemowRUF3SXcKRWpFUU1BNEdBMVVFQXd3SGNtOXZkQzFqWVRBZ0Z3MHlOakV5TWpVeE5ERTJNakJhR0E4eU1USTJNVEl3TVRFMApNVFl5TUZvd0VqRVFNQTRHQTFVRUF3d0hjbTl2ZEMxallUQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VICkEwSUFCRVJzdXVtYmkrZ0lPamQ3S0l0TzRyV3lJOTRoWkw2R3VRN2NQSmZqM2NHTUlwdDRsRnBkMEY5ZW9YTUUKajF6VnoxeUdSdzlQSWVZRXV0Um9YSm1xNkZPalV6QlJNQjBHQTFVZERnUVdCQlIyNjYyMXhkM08wSnpFaXozdAplMk9WK3VLT0x6QWZCZ05WSFNNRUdEQVdnQlIyNjYyMXhkM08wSnpFaXozdGUyT1YrdUtPTHpBUEJnTlZIUk1CCkFmOEVCVEFEQVFIL01Bb0dDQ3FHU000OUJBTUNBMGNBTUVRQ0lDVkhyVU0vdDNNWjZTdXZzTWkra2ZTS3g4ZngKMDVXRC91cGRWUnZRL1FtWUFpQWw1MFZLUFMzUVo5YUIxMTlyRjR3aVRVRXlxY2FBMDExem1mOFJTbkwzU3c9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata:
  name: cluster
status:
  httpProxy: http://install:FAKE-proxy-7c1d9e40@proxy.example.com:3128
  noProxy: .cluster.local,.svc,10.128.0.0/14,172.30.0.0/16,api-int.demo.example.com,localhost
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  apiServerInternalURI: https://api-int.demo.example.com:6443
  infrastructureName: demo-x7k2p
  platformStatus:
    baremetal:
      apiServerInternalIPs:
      - 192.0.2.5
      ingressIPs:
      - 192.0.2.6
    type: BareMetal
---
apiVersion: config.openshift.io/v1
kind: DNS
metadata:
  name: cluster
spec:
  baseDomain: demo.example.com
---
apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJyZWdpc3RyeS5leGFtcGxlLmNvbSI6eyJhdXRoIjoiWkdWdGJ6cEdRVXRGTFhCMWJHd3ROVEppT0dFelpqWT0ifX19
kind: Secret
metadata:
  name: pull-secret
  namespace: openshift-config
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  labels:
    machineconfiguration.openshift.io/role: master
  name: 50-master-chrony
spec:
  config:
    ignition:
      version: 3.4.0
    storage:
      files:
      - contents:
          source: data:,pool%20ntp.example.com%20iburst%0Artcsync%0A
        mode: 420
        overwrite: true
        path: /etc/chrony.conf
  kernelArguments:
  - nosmt
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  labels:
    machineconfiguration.openshift.io/role: master
  name: 99-master-ssh
spec:
  config:
    ignition:
      version: 3.4.0
    passwd:
      users:
      - name: core
        sshAuthorizedKeys:
        - ssh-ed25519 AAAA demo
