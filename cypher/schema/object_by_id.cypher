CREATE INDEX scenemem_object_id IF NOT EXISTS FOR (o:Object) ON (o.scene, o.id)
