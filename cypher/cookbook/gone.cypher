// What has gone, and where was it last?
MATCH (o:Gone {scene: $scene})
RETURN o.category AS category, o.last_anchor AS was_at, o.last_seen AS last_seen ORDER BY last_seen DESC
