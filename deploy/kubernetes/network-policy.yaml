apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evalfleet
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: evalfleet}
  policyTypes: [Ingress, Egress]
  ingress:
    # The API, which wants a key: from this namespace, and from those labelled as clients.
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {evalfleet/client: "true"}
      ports: [{port: 50051}, {port: 8080}]
    # Metrics, which do not.
    - from:
        - namespaceSelector:
            matchLabels: {evalfleet/metrics: "true"}
      ports: [{port: 9090}]
  egress:
    # DNS and PostgreSQL. Add `to` with your database's address, and a rule for anything else
    # that you have a server call: a model, an outside evaluator, the OpenID provider, and each host in
    # EVALFLEET_DESTINATION_HOSTS. That list goes by name, so a rule by address here is what keeps a
    # listed name from leading into the cluster. Workers call no destination.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 5432}]
