import { asFields } from "./calls.js";
import { Routes } from "./routes.js";
import { Session, type TurnOptions } from "./turns/session.js";
import { Turn } from "./turns/turn.js";

export class Keepwell extends Routes {
  /** One turn of an agent. It is finished as `answered` when `work` returns, and as `failed` if it throws. */
  async turn<T>(options: TurnOptions, work: (turn: Turn) => T | Promise<T>): Promise<T> {
    const turn = this.beginTurn(options);
    try {
      const result = await work(turn);
      await turn.finish("answered");
      return result;
    } catch (error) {
      await turn.finish("failed");
      throw error;
    }
  }

  /** A turn that outlives a function, as a streamed answer does. It makes no request yet. Call its `finish`. */
  beginTurn(options: TurnOptions): Turn {
    return new Turn(new Session(this, asFields(options) as TurnOptions));
  }
}
