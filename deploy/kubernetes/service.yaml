# The HTTP service, under the restricted Pod Security Standard. Name your registry's image below, and:
#
#   kubectl apply -f deploy/kubernetes/service.yaml
#   kubectl -n glovebox create secret generic glovebox-tokens --from-file=tokens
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
  name: glovebox
  namespace: glovebox
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: glovebox}
  template:
    metadata:
      labels: {app.kubernetes.io/name: glovebox}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 180
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: glovebox}
      containers:
        - name: glovebox
          image: glovebox:0.1.0
          args: [serve, --grace-time=170s]
          env:
            - {name: GLOVEBOX_LISTEN, value: "0.0.0.0:8080"}
            - {name: GLOVEBOX_TOKEN_FILE, value: /etc/glovebox/tokens}
            # The memory limit below holds 2 jobs of 2 workers, the spool and the service itself.
            - {name: GLOVEBOX_JOBS, value: "2"}
            - {name: GLOVEBOX_MAX_MEMORY, value: 768MiB}
            - {name: GLOVEBOX_SPOOL_BUDGET, value: 512MiB}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {memory: 4Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Lets the pod leave the Service's endpoints before it stops accepting.
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spool, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/glovebox, readOnly: true}
      volumes:
        - name: spool
          emptyDir: {}
        - name: tokens
          secret: {secretName: glovebox-tokens}
---
apiVersion: v1
kind: Service
metadata:
  name: glovebox
  namespace: glovebox
spec:
  selector: {app.kubernetes.io/name: glovebox}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: glovebox
  namespace: glovebox
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: glovebox}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glovebox
  namespace: glovebox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: glovebox}
---
# The service never opens a connection.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: glovebox-no-egress
  namespace: glovebox
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: glovebox}
  policyTypes: [Egress]
