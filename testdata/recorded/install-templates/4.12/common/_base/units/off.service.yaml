name: off.service
mask: true
