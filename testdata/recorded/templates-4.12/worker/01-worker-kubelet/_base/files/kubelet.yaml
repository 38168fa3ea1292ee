# 4.12 has default gates built in, and its own templates list exactly these.
path: /etc/kubernetes/kubelet.conf
mode: 420
contents:
  inline: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    kind: KubeletConfiguration
    authentication: {anonymous: {enabled: false}, x509: {clientCAFile: /etc/sample/ca.pem}}
    clusterDNS: [192.0.2.53]
    containerLogMaxSize: 7Mi
    enableSystemLogQuery: true
    enforceNodeAllocatable: [pods, system-reserved-compressible]
    failSwapOn: false
    kubeAPIQPS: 33
    maxPods: 123
    memorySwap: {swapBehavior: NoSwap}
    nodeStatusReportFrequency: 3m
    nodeStatusUpdateFrequency: 10s
    podPidsLimit: 999
    protectKernelDefaults: true
    rotateCertificates: true
    serializeImagePulls: false
    systemCgroups: /sample.slice
    systemReservedCgroup: /sample.slice
    featureGates:
      {CSIMigrationvSphere: false, CSIMigrationAzureFile: false,
       RotateKubeletServerCertificate: true, DownwardAPIHugePages: true, APIPriorityAndFairness: true}
