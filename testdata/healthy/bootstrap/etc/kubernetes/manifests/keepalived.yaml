apiVersion: v1
kind: Pod
metadata:
  name: keepalived
spec:
  containers:
  - image: registry.example.com/release@sha256:4f881a1a3db524da61c27dd0708e61439261cc0a3ff518c017679853f91648c0
    name: keepalived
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
