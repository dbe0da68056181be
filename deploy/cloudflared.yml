# Postern behind a Cloudflare Tunnel, with no port open to the internet.
#   cloudflared tunnel create postern
#   cloudflared tunnel route dns postern comments.example.com
# Put this file at /etc/cloudflared/config.yml with the tunnel's id, and run Postern with
#   --public-url https://comments.example.com --trusted-proxy 127.0.0.1/32
# Cloudflare puts the visitor's address last in X-Forwarded-For, which is where Postern looks.
tunnel: TUNNEL-ID
credentials-file: /etc/cloudflared/TUNNEL-ID.json

# Its error lines quote the request's address.
loglevel: fatal

ingress:
  - hostname: comments.example.com
    service: http://127.0.0.1:8080
    originRequest:
      keepAliveTimeout: 60s # less than Postern's 75 s
  - service: http_status:404
