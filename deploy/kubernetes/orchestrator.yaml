apiVersion: v1
kind: Service
metadata:
  name: afresh
spec:
  # Headless, as a StatefulSet's must be. Peers look the name up at each reconnection.
  clusterIP: None
  selector:
    app.kubernetes.io/name: afresh
    app.kubernetes.io/component: orchestrator
  ports:
    - {name: wire, port: 7470}
    - {name: http, port: 7471}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: afresh
spec:
  serviceName: afresh
  # The store has one writer.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: afresh
      app.kubernetes.io/component: orchestrator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: afresh
        app.kubernetes.io/component: orchestrator
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7471"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: orchestrator
          image: afresh
          args:
            - serve
            - --state=/state
            - --listen=tcp://0.0.0.0:7470
            - --http=0.0.0.0:7471
          ports:
            - {name: wire, containerPort: 7470}
            - {name: http, containerPort: 7471}
          # It reads the whole store before it answers.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
