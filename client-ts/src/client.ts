import { Routes } from "./routes.js";
import { Session, type TurnOptions } from "./turns/session.js";
import { Turn } from "./turns/turn.js";

export class Keepwell extends Routes {
  /** One turn of an agent. It is finished as `answered` when `work` returns, and as `failed` if it throws. */
  async turn<T>(options: TurnOptions, work: (turn: Turn) => T | Promise<T>): Promise<T> {
    const turn = await this.openTurn(options);
    try {
      const result = await work(turn);
      await turn.finish("answered");
      return result;
    } catch (error) {
      await turn.finish("failed");
      throw error;
    }
  }

  /** A turn that outlives a function, as a streamed answer does. Call its `finish`. */
  async openTurn(options: TurnOptions): Promise<Turn> {
    return new Turn(await Session.open(this, options));
  }
}
