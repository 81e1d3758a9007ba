// Lends links to callers in the order that they asked, and disconnects those that lie idle.
import { VarveError } from "./errors";
import { Link, type Settings } from "./link";

export interface PoolLimits {
  /** With a public daemon. Otherwise there is one, since each would be a process. */
  mostLinks: number;
  idleMs: number;
  waitMs: number;
}

export class Pool {
  readonly #settings: Settings;
  readonly #limits: PoolLimits;
  readonly #links: Link[] = [];
  readonly #idle = new Map<Link, NodeJS.Timeout>();
  readonly #waiting = new Set<(link: Link) => void>();

  constructor(settings: Settings, limits: PoolLimits) {
    this.#settings = settings;
    this.#limits = limits;
  }

  take(): Promise<Link> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const waiter = (link: Link) => {
        clearTimeout(timer);
        resolve(link);
      };
      if (this.#limits.waitMs < Infinity) {
        timer = setTimeout(() => {
          this.#waiting.delete(waiter);
          const problem = "an earlier write of this client has not ended";
          reject(new VarveError("Busy", `${this.#settings.label}: ${problem}`));
        }, this.#limits.waitMs);
      }
      this.#waiting.add(waiter);
      this.#serve();
    });
  }

  giveBack(link: Link): void {
    this.#idle.set(link, setTimeout(() => link.hangUp(), this.#limits.idleMs).unref());
    this.#serve();
  }

  async use<T>(work: (link: Link) => Promise<T>): Promise<T> {
    const link = await this.take();
    try {
      return await work(link);
    } finally {
      this.giveBack(link);
    }
  }

  async close(): Promise<void> {
    this.#idle.forEach((timer) => clearTimeout(timer));
    await Promise.all(this.#links.map((link) => link.close()));
  }

  #serve(): void {
    for (const waiter of this.#waiting) {
      const link = this.#findLink();
      if (!link) {
        return;
      }
      this.#waiting.delete(waiter);
      waiter(link);
    }
  }

  #findLink(): Link | undefined {
    const most = this.#links.some((link) => link.isPublic) ? this.#limits.mostLinks : 1;
    const idle = this.#links.slice(0, most).find((link) => this.#idle.has(link));
    if (idle) {
      clearTimeout(this.#idle.get(idle));
      this.#idle.delete(idle);
      return idle;
    }
    if (this.#links.length >= most) {
      return undefined;
    }
    const link = new Link(this.#settings);
    this.#links.push(link);
    return link;
  }
}
