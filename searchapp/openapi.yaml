openapi: 3.1.0
info:
  title: Goalsearch
  version: 0.2.0
  description: >-
    The routes for programs. Those that need the token exist only if the setting `api_token` is set.
  license: {name: MIT, identifier: MIT}
servers:
  - url: ..

paths:
  /api/search:
    get:
      operationId: search
      summary: Search, and log the search
      parameters:
        - $ref: "#/components/parameters/q"
        - {name: page, in: query, description: Any value gives the nearest page that exists., schema: {type: integer, default: 1}}
        - {name: per_page, in: query, schema: {type: integer, default: 10, minimum: 1, maximum: 100}}
        - $ref: "#/components/parameters/site"
        - $ref: "#/components/parameters/lang"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/labels"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/exact"
        - {name: unfinished, in: query, description: The last word may be the start of one., schema: {type: integer, enum: [1]}}
        - $ref: "#/components/parameters/via"
      responses:
        "200":
          description: One page of results.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/complete:
    get:
      operationId: complete
      summary: Completions and pages for what is being typed. It is not logged
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/site"
        - $ref: "#/components/parameters/lang"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/labels"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/exact"
        - $ref: "#/components/parameters/via"
      responses:
        "200":
          description: Both lists, best first.
          content:
            application/json:
              schema:
                type: object
                required: [completions, pages]
                properties:
                  completions: {type: array, items: {type: string}}
                  pages: {type: array, items: {$ref: "#/components/schemas/Link"}}
        "400": {$ref: "#/components/responses/BadInput"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/pages:
    post:
      operationId: addPages
      summary: Add or replace pages. If one is bad, none is added
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Page"}}
            example: [{url: "https://uni.example/fees", title: Fees, body: Tuition is due in May.}]
      responses:
        "200":
          description: The pages are stored and searchable.
          content:
            application/json:
              schema: {type: object, required: [added], properties: {added: {type: integer}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "413":
          description: The body is over 10 MB, or has over 1,000 pages.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: deletePages
      summary: Remove pages
      security: [{token: []}]
      parameters:
        - {name: url, in: query, required: true, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: How many of them were in the index.
          content:
            application/json:
              schema: {type: object, required: [removed], properties: {removed: {type: integer}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "429": {$ref: "#/components/responses/TooMany"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /api/pages/refresh:
    post:
      operationId: refreshPage
      summary: Fetch one URL of a remembered site now, and update or remove its page
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [url], properties: {url: {type: string}}}
      responses:
        "200":
          description: What became of it.
          content:
            application/json:
              schema:
                type: object
                required: [url, indexed, reason]
                properties:
                  url: {type: string, description: Where any redirects ended.}
                  indexed: {type: boolean}
                  reason: {type: [string, "null"], description: Why it gave no page.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "429": {$ref: "#/components/responses/TooMany"}
        "502":
          description: The site did not answer, or answered with an error. Its page stays.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/Unavailable"}

  /healthz:
    get:
      operationId: health
      summary: This node's health
      responses:
        "200":
          description: It can search.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: It cannot search.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}

  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus, of all the workers on this machine
      security: [{token: []}]
      responses:
        "200":
          description: The Prometheus text format.
          content: {text/plain: {schema: {type: string}}}
        "401": {description: The token is missing or wrong.}

  /api/openapi.yaml:
    get:
      operationId: describe
      summary: This description
      responses:
        "200":
          description: The description.
          content: {application/yaml: {schema: {type: string}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The setting `api_token`.}

  parameters:
    q: {name: q, in: query, description: The query., schema: {type: string, maxLength: 1000}}
    site: {name: site, in: query, description: Hosts or sections. A `site:` in the query overrules them., schema: {type: array, items: {type: string}}}
    lang: {name: lang, in: query, description: Only pages in this language., schema: {type: string}, example: de}
    type: {name: type, in: query, description: Only files of this type., schema: {type: string}, example: pdf}
    since: {name: since, in: query, description: Only pages of this date or later., schema: {type: string, format: date}}
    labels:
      name: labels
      in: query
      description: Only pages with these labels. Each is a parameter of its own, such as `label:version=3.1`.
      style: form
      explode: true
      schema: {type: object, patternProperties: {"^label:": {type: string}}}
    sort: {name: sort, in: query, schema: {type: string, enum: [relevance, date], default: relevance}}
    exact: {name: exact, in: query, description: Search for the words as typed., schema: {type: integer, enum: [1]}}
    via: {name: via, in: query, description: "Where the query came from, as our links have it, or `completion`.", schema: {type: string}}

  responses:
    BadInput:
      description: The request is not valid, and nothing was changed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NoToken:
      description: The token is missing or wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    TooMany:
      description: The address has passed `requests_per_minute`. `Retry-After` says how long to wait.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unavailable:
      description: The index cannot be used just now.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}

    Link:
      type: object
      required: [url, title, click_url]
      properties:
        url: {type: string}
        title: {type: string}
        click_url: {type: string, description: "Link to this, which logs the click and redirects."}

    Result:
      type: object
      required: [url, title, click_url, snippet, section, type, date]
      properties:
        url: {type: string, description: "The page, never with a fragment."}
        title: {type: string}
        click_url: {type: string, description: "Link to this, which logs the click and leads to any section."}
        snippet: {type: string, description: Escaped HTML with `<mark>`. Every other field is plain text.}
        section:
          type: [object, "null"]
          description: The part of a long page that matches best.
          required: [heading, url]
          properties:
            heading: {type: string}
            url: {type: string}
        type: {type: [string, "null"]}
        date: {type: [string, "null"], format: date}

    Counts: {type: object, additionalProperties: {type: integer}}

    Answer:
      type: object
      required: [query, total, page, last_page, partial, full_matches, correction, corrected,
                 correction_url, excluded, results, sites, facets, intent, destination, suggestions]
      properties:
        query: {type: string}
        total: {type: integer}
        page: {type: integer}
        last_page: {type: integer}
        partial: {type: boolean, description: "No page has every word, and these have some."}
        full_matches: {type: integer, description: How many pages have every word.}
        by_meaning: {type: integer, description: How many were found by their meaning alone.}
        correction: {type: [string, "null"], description: The query respelt.}
        corrected: {type: boolean, description: Whether the results are for the correction.}
        correction_url: {type: [string, "null"]}
        excluded: {type: array, items: {type: string}, description: The words whose pages were left out.}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
        sites: {$ref: "#/components/schemas/Counts", description: Hits by host or by section.}
        facets:
          type: object
          description: Hits by the name of a filter's parameter, and then by its value.
          additionalProperties: {$ref: "#/components/schemas/Counts"}
        intent: {type: string, enum: [hot, navigational, other]}
        destination:
          description: The link to show above the results.
          oneOf: [{$ref: "#/components/schemas/Link"}, {type: "null"}]
        suggestions:
          type: array
          items:
            type: object
            required: [query, kind, url]
            properties:
              query: {type: string}
              kind: {type: string, enum: [related, trending, site, pinned]}
              url: {type: string}

    Page:
      type: object
      description: It needs a title, a body or html. Other usual names for these fields are read too.
      required: [url]
      properties:
        url: {type: string}
        title: {type: string}
        body: {type: string, description: Plain text.}
        html: {type: string}
        headings: {type: array, items: {type: string}}
        description: {type: string}
        language: {type: string}
        type: {type: string}
        date: {type: string, format: date}
      patternProperties:
        "^label:": {type: [string, array], items: {type: string}}

    Health:
      type: object
      required: [status, problems, warnings, jobs]
      properties:
        status: {type: string, enum: [ok, degraded, down]}
        problems: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
        jobs:
          type: object
          additionalProperties: {type: string, enum: [running, idle, failed, overdue]}
