apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
  labels:
    app.kubernetes.io/name: kperf
    app.kubernetes.io/instance: ${name}
data:
  ${file}: ${scenario}
---
