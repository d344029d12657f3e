# An example. It needs Prometheus, and an adapter that offers these two as external metrics.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: afresh-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: afresh-worker}
  minReplicas: 1
  maxReplicas: 20
  # The metric that asks for more workers wins.
  metrics:
    # One task waiting for each worker is tolerated; more than that grows the pool.
    - type: External
      external:
        metric: {name: afresh_queue_depth}
        target: {type: AverageValue, averageValue: "1"}
    # The queue is empty while the pool just keeps up, which must not shrink it. 4 is --jobs.
    - type: External
      external:
        metric: {name: afresh_slots_busy}
        target: {type: AverageValue, averageValue: "4"}
  behavior:
    scaleDown:
      # A new worker's build is cold, so idle ones are kept for a while.
      stabilizationWindowSeconds: 600
