MATCH (a:SceneMem {scene: $scene})-[r]->(b:SceneMem)
WHERE a.id IS NOT NULL AND b.scene = $scene AND r.family IS NOT NULL AND type(r) IN $own_types
RETURN a.id AS subject, CASE WHEN type(r) = 'RELATED_TO' THEN coalesce(r.name, 'related_to') ELSE toLower(type(r)) END
       AS predicate, b.id AS object, r.confidence AS confidence
