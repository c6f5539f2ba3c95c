"""The crawler. `goalindex.crawl.crawler.Crawler` is its face; this file stays light."""
