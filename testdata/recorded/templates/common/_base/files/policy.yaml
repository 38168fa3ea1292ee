path: /etc/containers/policy.json
mode: 420
contents:
  inline: |
    {"transports": {"docker-daemon": {"": [{"type": "insecureAcceptAnything"}]}, "dir": {"/srv": [{"type": "reject"}]}},
     "default": [{"type": "insecureAcceptAnything"}]}
