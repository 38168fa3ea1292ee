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
  rootCAData: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJlekNDQVNHZ0F3SUJBZ0lVRzlza293dVNucUpmRncwQURxaVR6Nkh2WVVBd0NnWUlLb1pJemowRUF3SXcKRWpFUU1BNEdBMVVFQXd3SGNtOXZkQzFqWVRBZ0Z3MHlOakV5TWpVeE5UQXdORE5hR0E4eU1USTJNVEl3TVRFMQpNREEwTTFvd0VqRVFNQTRHQTFVRUF3d0hjbTl2ZEMxallUQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VICkEwSUFCSy9LeWZWdGJnYTNNanFKTVpRQXIza2FDdlJueFFTd2JjTk9iYjJ3SGRjUHoyeXJQWkxpRlF3eG95ek8KYlVhaG5FRG1jWnB1TkJBRy9kVDFFWEtIamN5alV6QlJNQjBHQTFVZERnUVdCQlFsVWd3ZllydldHQ09xQzdBRgpaZDYyYmFOd1pqQWZCZ05WSFNNRUdEQVdnQlFsVWd3ZllydldHQ09xQzdBRlpkNjJiYU53WmpBUEJnTlZIUk1CCkFmOEVCVEFEQVFIL01Bb0dDQ3FHU000OUJBTUNBMGdBTUVVQ0lDL1RoMXJwZjNIVFZKbksweE5nWUtmdWFGUk8KV2FrN3pNRFZkZU16ZVgrdEFpRUFsNmFjT1FZRDg3R2cwMkxFS1FzZHZibStpZ250UktidythZjZkMlZnLy9ZPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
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
