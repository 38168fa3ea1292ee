apiVersion: v1
kind: Pod
metadata:
  name: coredns
spec:
  containers:
  - image: registry.example.com/release@sha256:8a32e516d7415be524a7fcec482ad2918f2b6ef2a7f4cb8e2e232b361436b20b
    name: coredns
  initContainers:
  - command:
    - runtimecfg
    - render
    - --api-vips
    - 192.0.2.5
    - --ingress-vips
    - 192.0.2.6
    image: registry.example.com/release@sha256:6438be97acb2aadc09b7a63b02f58ef92f962528d92c7e1664d1164e764a351a
    name: render-config
