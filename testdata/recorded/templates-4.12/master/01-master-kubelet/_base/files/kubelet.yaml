# 4.12 has default gates built in, and its own templates list exactly these.
path: /etc/kubernetes/kubelet.conf
mode: 420
contents:
  inline: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
    clusterDomain: sample.test
    maxPods: 77
    nodeStatusUpdateFrequency: 10s
    protectKernelDefaults: true
    systemCgroups: /sample.slice
    featureGates:
      {CSIMigrationvSphere: false, CSIMigrationAzureFile: false,
       RotateKubeletServerCertificate: true, DownwardAPIHugePages: true, APIPriorityAndFairness: true}
