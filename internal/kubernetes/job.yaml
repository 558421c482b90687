# Worker 0 prints the merged result:
#   kubectl logs --tail=-1 -l job-name=${name},batch.kubernetes.io/job-completion-index=0
apiVersion: batch/v1
kind: Job
metadata:
  name: ${name}
  labels:
    app.kubernetes.io/name: kperf
spec:
  completionMode: Indexed
  completions: ${workers}
  parallelism: ${workers}
  # No retries. A plain backoffLimit would also delete worker 0, and its report, when another worker fails.
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kperf
        app.kubernetes.io/instance: ${name}
    spec:
      restartPolicy: Never${deadline}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/instance: ${name}
      containers:
        - name: kperf
          image: ${image}
          args:${arguments}
          resources:
            # No CPU limit: throttling would show up as the cluster's latency.
            requests:
              cpu: ${cpu}
              memory: ${memory}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
