apiVersion: apps/v1
kind: Deployment
metadata:
  name: afresh-worker
spec:
  # No `replicas`, or each `apply` would undo `kubectl scale` and the autoscaler.
  selector:
    matchLabels:
      app.kubernetes.io/name: afresh
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: afresh
        app.kubernetes.io/component: worker
    spec:
      # Agents' commands run here, and must find no token for the cluster's API.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # 20 s for iterations to end, and up to 30 s to ship them.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: afresh
          args:
            - worker
            - --join=tcp://afresh:7470
            - --key=/keys/worker/key
            - --state=/state
            - --jobs=4
          env:
            - {name: AFRESH_API_KEY_FILE, value: /keys/model/key}
            # The one address that is sent the key.
            - {name: AFRESH_BASE_URL, value: ""}
          # Not a liveness probe, which would kill work in flight whenever the orchestrator is away.
          readinessProbe:
            exec:
              command: [afresh-health, worker]
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: worker-key, mountPath: /keys/worker, readOnly: true}
            - {name: model-key, mountPath: /keys/model, readOnly: true}
      volumes:
        # Only a cache: finished work is with the orchestrator.
        - name: state
          emptyDir: {}
        - name: worker-key
          secret: {secretName: afresh-worker-key}
        - name: model-key
          secret: {secretName: afresh-model-key}
