MATCH (e:Event {scene: $scene})
WHERE e.kind IN ['appeared', 'moved', 'gone']
  AND ($since IS NULL OR e.time >= $since) AND ($categories IS NULL OR e.category IN $categories)
WITH e ORDER BY e.time DESC, e.id DESC
RETURN e.kind AS kind, e.object_id AS id, e.category AS category, e.time AS time,
       CASE WHEN e.before_x IS NOT NULL THEN [e.before_x, e.before_y, e.before_z] END AS before,
       CASE WHEN e.after_x IS NOT NULL THEN [e.after_x, e.after_y, e.after_z] END AS after
