CREATE INDEX scenemem_event_category IF NOT EXISTS FOR (e:Event) ON (e.scene, e.category)
