path: /etc/sample/credentials
mode: 420
contents:
  inline: |
    flags={{credentialProviderConfigFlag .}}
