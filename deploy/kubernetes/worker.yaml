apiVersion: apps/v1
kind: Deployment
metadata:
  name: evalfleet-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: evalfleet
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would be named EVALFLEET_*, like settings
      terminationGracePeriodSeconds: 40 # running jobs get 25 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: Localhost, localhostProfile: evalfleet.json}
        appArmorProfile: {type: Localhost, localhostProfile: evalfleet}
      containers:
        - name: worker
          image: evalfleet
          args: [worker]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env:
            - {name: EVALFLEET_JAILS, value: "2"} # the memory limit follows from this
            - name: EVALFLEET_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: evalfleet, key: database-url}
            - name: EVALFLEET_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: evalfleet, key: secret-key}
          ports:
            - {name: metrics, containerPort: 9090}
          startupProbe: # a migration runs before anything listens
            httpGet: {path: /health, port: metrics}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /health, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 4Gi} # 6 jails of 512 MiB, and 1 GiB for the worker
          volumeMounts:
            - {name: tmp, mountPath: /tmp} # nsjail makes its mount points here
            - {name: data, mountPath: /data}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        - name: data
          emptyDir: {sizeLimit: 64Mi}
