# Neo4j for scenemem, reachable from this machine only. The password needs at least 8 characters.
#   NEO4J_PASSWORD=... docker compose up -d --wait
# Then open "neo4j://localhost:7687" with auth=("neo4j", password), or browse http://localhost:7474.
services:
  neo4j:
    image: neo4j:2026.10-community
    ports:
      - "127.0.0.1:7687:7687"
      - "127.0.0.1:7474:7474"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of at least 8 characters}"
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://localhost:7474"]
      interval: 3s
      retries: 40

volumes:
  neo4j-data:
