# Three replicas and three etcd members on one machine, to try failover. Serves on ports 8081 to 8083.
name: shortwire-replicated
x-etcd: &etcd
  build: {context: ../.., dockerfile: deploy/container/Dockerfile, target: etcd}
  restart: unless-stopped
x-etcd-environment: &etcd-environment
  ETCD_DATA_DIR: /data
  ETCD_PRE_VOTE: "true"
  ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
  ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
  ETCD_INITIAL_CLUSTER: etcd1=http://etcd1:2380,etcd2=http://etcd2:2380,etcd3=http://etcd3:2380
x-host: &host
  build: {context: ../.., dockerfile: deploy/container/Dockerfile, target: shortwire}
  restart: unless-stopped
  environment:
    SHORTWIRE_BASE_URL: http://localhost:8081
    SHORTWIRE_ETCD: http://etcd1:2379,http://etcd2:2379,http://etcd3:2379
    SHORTWIRE_BIND: tcp://0.0.0.0:7400
    # Each would otherwise count on half of the one machine.
    SHORTWIRE_MEMORY_MB: "512"
    SHORTWIRE_SECRET_FILE: /secrets/cluster.secret
    SHORTWIRE_ADMIN_KEY_FILE: /secrets/admin.key
services:
  etcd1:
    <<: *etcd
    environment:
      <<: *etcd-environment
      ETCD_NAME: etcd1
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd1:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd1:2380
    volumes: ["etcd1:/data"]
  etcd2:
    <<: *etcd
    environment:
      <<: *etcd-environment
      ETCD_NAME: etcd2
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd2:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd2:2380
    volumes: ["etcd2:/data"]
  etcd3:
    <<: *etcd
    environment:
      <<: *etcd-environment
      ETCD_NAME: etcd3
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd3:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd3:2380
    volumes: ["etcd3:/data"]
  host1:
    <<: *host
    command: [serve, --advertise, host1, --zone, host1]
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["host1:/var/lib/shortwire", "secrets:/secrets"]
    depends_on: [etcd1, etcd2, etcd3]
  host2:
    <<: *host
    command: [serve, --advertise, host2, --zone, host2]
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["host2:/var/lib/shortwire", "secrets:/secrets"]
    # The first to start makes the secret and the admin key.
    depends_on: [host1]
  host3:
    <<: *host
    command: [serve, --advertise, host3, --zone, host3]
    ports: ["127.0.0.1:8083:8080"]
    volumes: ["host3:/var/lib/shortwire", "secrets:/secrets"]
    depends_on: [host1]
volumes:
  etcd1:
  etcd2:
  etcd3:
  host1:
  host2:
  host3:
  secrets:
