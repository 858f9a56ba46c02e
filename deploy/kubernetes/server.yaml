apiVersion: apps/v1
kind: Deployment
metadata:
  name: evalfleet-server
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: evalfleet
      app.kubernetes.io/component: server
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
        - name: server
          image: evalfleet
          args: [serve]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          env:
            - {name: EVALFLEET_JAILS, value: "2"} # the memory limit follows from this
            - name: EVALFLEET_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: evalfleet, key: database-url}
            - name: EVALFLEET_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: evalfleet, key: admin-key}
            - name: EVALFLEET_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: evalfleet, key: secret-key}
          envFrom: # EVALFLEET_PUBLIC_URL and EVALFLEET_OIDC_*, for single sign-on
            - secretRef: {name: evalfleet-sign-on, optional: true}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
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
            limits: {memory: 6Gi} # 10 jails of 512 MiB, and 1 GiB for the server
          volumeMounts:
            - {name: tmp, mountPath: /tmp} # nsjail makes its mount points here
            - {name: data, mountPath: /data}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        - name: data
          emptyDir: {sizeLimit: 64Mi}
