# Queue consumers under the restricted Pod Security Standard, scaled on queue depth by KEDA.
# NATS, the bucket and KEDA are yours: put their addresses and your registry's image below, and:
#
#   kubectl apply -f deploy/kubernetes/consumer.yaml
#   kubectl -n glovebox create secret generic glovebox-queue --from-env-file=credentials.env
#
# credentials.env sets the AWS_* and NATS_* variables of docs/fleet.md.
apiVersion: v1
kind: Namespace
metadata:
  name: glovebox
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glovebox-consumer
  namespace: glovebox
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: glovebox-consumer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: glovebox-consumer}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than GLOVEBOX_GRACE_TIME, so that a consumer can hand its unfinished jobs back.
      terminationGracePeriodSeconds: 180
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: glovebox
          image: glovebox:0.1.0
          args: [consume]
          env:
            - {name: GLOVEBOX_NATS, value: "nats://nats.nats.svc:4222"}
            - {name: GLOVEBOX_REPLICAS, value: "3"}
            - {name: GLOVEBOX_STORE, value: "s3://media"}
            - {name: GLOVEBOX_LISTEN, value: "0.0.0.0:8080"}
            - {name: GLOVEBOX_GRACE_TIME, value: 170s}
            # Twice the cores, as a job also waits for the store. The memory limit below holds
            # 4 jobs of 2 workers, and the consumer itself.
            - {name: GLOVEBOX_JOBS, value: "4"}
            - {name: GLOVEBOX_MAX_MEMORY, value: 768MiB}
          envFrom:
            - secretRef: {name: glovebox-queue}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 7Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spool, mountPath: /tmp}
      volumes:
        - name: spool
          emptyDir: {}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: glovebox-consumer
  namespace: glovebox
spec:
  scaleTargetRef: {name: glovebox-consumer}
  minReplicaCount: 1
  maxReplicaCount: 100
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-headless.nats.svc:8222
        account: $G
        stream: GLOVEBOX_JOBS
        consumer: workers
        # One pod for each 500 jobs that wait.
        lagThreshold: "500"
