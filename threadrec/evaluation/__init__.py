"""Reply trees measured against gold trees."""
