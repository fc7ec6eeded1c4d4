export interface Page<T> {
  data: T[];
  /** Pass it as `after` for the next page. Null on the last one. */
  next_cursor: string | null;
}

/** `await` gives its first page, and `for await` every item of every page. */
export class Listing<T> implements PromiseLike<Page<T>>, AsyncIterable<T> {
  readonly #fetch: (after?: string) => Promise<Page<T>>;

  constructor(fetch: (after?: string) => Promise<Page<T>>) {
    this.#fetch = fetch;
  }

  then<Done = Page<T>, Failed = never>(
    onPage?: ((page: Page<T>) => Done | PromiseLike<Done>) | null,
    onError?: ((error: unknown) => Failed | PromiseLike<Failed>) | null,
  ): Promise<Done | Failed> {
    return this.#fetch().then(onPage, onError);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    for (let page = await this.#fetch(); ; page = await this.#fetch(page.next_cursor)) {
      yield* page.data;
      if (!page.next_cursor) return;
    }
  }
}
