apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-master-94071c61d4cc1a69b05099f55704443f
spec:
  baseOSExtensionsContainerImage: ""
  config:
    ignition:
      version: 3.4.0
    passwd:
      users:
      - name: core
        sshAuthorizedKeys:
        - ssh-ed25519 AAAA demo
    storage:
      files:
      - contents:
          source: data:,HTTP_PROXY%3Dhttp%3A%2F%2Finstall%3AFAKE-proxy-7c1d9e40%40proxy.example.com%3A3128%0ANO_PROXY%3D.cluster.local%2C.svc%2C10.128.0.0%2F14%2C172.30.0.0%2F16%2Capi-int.demo.example.com%2Clocalhost%0A
        mode: 420
        overwrite: true
        path: /etc/mco/proxy.env
      - contents:
          source: data:,%7B%22auths%22%3A%7B%22registry.example.com%22%3A%7B%22auth%22%3A%22ZGVtbzpGQUtFLXB1bGwtNTJiOGEzZjY%3D%22%7D%7D%7D%0A
        mode: 420
        overwrite: true
        path: /var/lib/kubelet/config.json
      - contents:
          source: data:,%23!%2Fbin%2Fsh%0Aip%20-brief%20address%0A
        mode: 493
        overwrite: true
        path: /usr/local/bin/node-ip.sh
      - contents:
          source: data:,apiVersion%3A%20v1%0Akind%3A%20Pod%0Ametadata%3A%0A%20%20name%3A%20coredns%0Aspec%3A%0A%20%20containers%3A%0A%20%20-%20image%3A%20registry.example.com%2Frelease%40sha256%3A8a32e516d7415be524a7fcec482ad2918f2b6ef2a7f4cb8e2e232b361436b20b%0A%20%20%20%20name%3A%20coredns%0A%20%20initContainers%3A%0A%20%20-%20command%3A%0A%20%20%20%20-%20runtimecfg%0A%20%20%20%20-%20render%0A%20%20%20%20-%20--api-vips%0A%20%20%20%20-%20192.0.2.5%0A%20%20%20%20-%20--ingress-vips%0A%20%20%20%20-%20192.0.2.6%0A%20%20%20%20image%3A%20registry.example.com%2Frelease%40sha256%3A6438be97acb2aadc09b7a63b02f58ef92f962528d92c7e1664d1164e764a351a%0A%20%20%20%20name%3A%20render-config%0A
        mode: 420
        overwrite: true
        path: /etc/kubernetes/manifests/coredns.yaml
      - contents:
          source: data:,apiVersion%3A%20v1%0Akind%3A%20Pod%0Ametadata%3A%0A%20%20name%3A%20keepalived%0Aspec%3A%0A%20%20containers%3A%0A%20%20-%20image%3A%20registry.example.com%2Frelease%40sha256%3A4f881a1a3db524da61c27dd0708e61439261cc0a3ff518c017679853f91648c0%0A%20%20%20%20name%3A%20keepalived%0A%20%20initContainers%3A%0A%20%20-%20command%3A%0A%20%20%20%20-%20runtimecfg%0A%20%20%20%20-%20render%0A%20%20%20%20-%20--api-vips%0A%20%20%20%20-%20192.0.2.5%0A%20%20%20%20-%20--ingress-vips%0A%20%20%20%20-%20192.0.2.6%0A%20%20%20%20image%3A%20registry.example.com%2Frelease%40sha256%3A6438be97acb2aadc09b7a63b02f58ef92f962528d92c7e1664d1164e764a351a%0A%20%20%20%20name%3A%20render-config%0A
        mode: 420
        overwrite: true
        path: /etc/kubernetes/manifests/keepalived.yaml
      - contents:
          source: data:,.%20%7B%0A%20%20%20%20hosts%20%7B%0A%20%20%20%20%20%20%20%20192.0.2.5%20api-int.demo.example.com%0A%20%20%20%20%7D%0A%7D%0A
        mode: 420
        overwrite: true
        path: /etc/kubernetes/static-pod-resources/coredns/Corefile.tmpl
      - contents:
          source: data:,pool%20ntp.example.com%20iburst%0Artcsync%0A
        mode: 420
        overwrite: true
        path: /etc/chrony.conf
    systemd:
      units:
      - contents: |
          [Service]
          ExecStart=/usr/bin/kubelet
        dropins:
        - contents: |
            [Service]
            EnvironmentFile=/etc/mco/proxy.env
          name: 10-proxy.conf
        enabled: true
        name: kubelet.service
  extensions: []
  fips: false
  kernelArguments:
  - nosmt
  kernelType: default
  osImageURL: registry.example.com/release@sha256:840a8dcfeae95966a870b0b5257997ce94cbc19dd979409d1671d2e93a9e0de6
